;;; /ailing: the connections that have failed, each with its error.

(define ailing (filter :issue (harness/kernel/connections)))

(define (row connection)
  (harness/choice
    :name (:id connection)
    :description (:error connection)
    :health-status 'failed
    :alternate-actions
    [(harness/action 'connect/drop :name "Forget" :hotkey 'control-x :params {:id connection})]))

(if (null? ailing)
    (harness/notice :message "Every connection is well.")
    (harness/choice :name "Broken connections" :choices (map row ailing)))
